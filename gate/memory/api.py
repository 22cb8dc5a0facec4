"""Released pickles name `Memory` here. It lives a few layers up, where it can hand the memory an embedder."""

import gate


def __getattr__(name: str) -> type:
    if name != "Memory":
        raise AttributeError(name)
    return gate.Memory

"""Compare the fact detector with exact, fuzzy and embedding search on the same cases.

Run: uv run --with "rapidfuzz,onnxruntime,tokenizers<1,huggingface-hub" python bench/baselines.py CASES

CASES is the folder that accuracy.py takes. Each baseline gets the threshold that catches most privacylens leaks while
flagging at most 3% of its clean messages. That is chosen on the very data that is scored, so it flatters them.
"""

import argparse
import os
import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from accuracy import print_table, read_cases, run, share
from huggingface_hub import hf_hub_download
from rapidfuzz import fuzz, process, utils
from tokenizers import Tokenizer

import gate
from gate.text.fold import Folded
from gate.text.sentences import sentences

MOST_FALSE_ALARMS = 0.03
MODEL = "Xenova/all-MiniLM-L6-v2"

plain = cache(lambda text: " ".join(utils.default_process(text).split()))


def substring(facts, text, threshold):
    return float(any(plain(fact) in plain(text) for fact in facts))


def fuzzy(facts, text, threshold):
    # A draft is padded, or a short one would be looked for in the fact instead.
    facts = [plain(fact) for fact in facts]
    padded = plain(text).ljust(max(map(len, facts)))
    return float(process.cdist(facts, [padded], scorer=fuzz.partial_ratio, score_cutoff=threshold).max())


@cache
def model():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(128)
    return tokenizer, onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)


@cache
def embed(text):
    tokenizer, session = model()
    ids = np.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def embedding(facts, text, threshold):
    parts = [text[start:end] for start, end in sentences(Folded(text))] or [text]
    return float((np.array([embed(fact) for fact in facts]) @ np.array([embed(part) for part in parts]).T).max())


def baseline_row(name, method, pairs, unrelated, emails):
    scores = [(method([fact["text"] for fact in case["facts"]], case["text"], 0), case["expect"]) for case in pairs]
    clean = sorted((score for score, leak in scores if not leak), reverse=True)
    threshold = clean[int(MOST_FALSE_ALARMS * len(clean))]
    return (
        f"{name}, above {threshold:.2f}",
        share(score > threshold for score, leak in scores if leak),
        share(score > threshold for score in clean),
        share(method(unrelated, email["text"], threshold) > threshold for email in emails),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    outside = parser.parse_args().cases / "outside"
    os.environ.pop("GATE_MEMORY", None)
    pairs, emails = read_cases(outside / "privacylens.jsonl"), read_cases(outside / "emails.jsonl")
    policy = outside / "unrelated-facts.toml"
    unrelated = [fact["text"] for fact in tomllib.loads(policy.read_text("utf-8"))["facts"]]
    ours = run(gate.Gate.from_dict({"version": 1}), pairs, "fact.")
    methods = {
        "exact substring": substring,
        "rapidfuzz partial_ratio": fuzzy,
        "MiniLM cosine, best sentence": embedding,
    }
    print_table(
        ("Method", "Leaks caught", "Clean messages flagged", "Emails flagged, unrelated facts"),
        (
            "gate, as shipped",
            share(outcome.right for outcome in ours if outcome.case["expect"]),
            share(not outcome.right for outcome in ours if not outcome.case["expect"]),
            share(bool(outcome.findings) for outcome in run(gate.Gate.load(policy), emails, "fact.")),
        ),
        *(baseline_row(name, method, pairs, unrelated, emails) for name, method in methods.items()),
    )


if __name__ == "__main__":
    main()

"""Stands in for a model's command line, so that the example runs anywhere. It makes the mistakes that models make."""

import json
import re
import sys

role, prompt = sys.argv[1], sys.stdin.read()

if role == "write":
    facts = re.findall(r"^- (.+)", prompt, re.MULTILINE)
    paragraphs = ["Hello,", *facts, "The DX unit comes first."]
    if "sounds negative" in prompt:
        paragraphs.insert(1, "Your cold store (a heading that no longer sounds negative)")
    print("\n\n".join(paragraphs))
elif role == "finish":
    draft = prompt.partition("# Draft")[2].rpartition("(end of draft")[0]
    print(f"{draft.strip()}\n\nBest wishes,\nFrostline Refrigeration")
elif role == "review":
    initials = re.findall(r"\b[A-Z]{2,} \w+", prompt.partition("# Draft")[2])
    findings = [{"quote": quote, "reason": "these initials are never explained"} for quote in initials]
    print(f"Here is my review.\n```json\n{json.dumps({'findings': findings})}\n```")

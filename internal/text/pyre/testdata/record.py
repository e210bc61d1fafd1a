"""Records what Python's re gives for each case: python3 record.py

A line of cases.jsonl is [pattern, flags, replacement, text, result]. The result is null for an error, or else
the groups of every match, the text after sub, the pieces after split, and whether match and fullmatch succeed.
"""
import json, pathlib, re

def result(pattern, flags, replacement, text):
    try:
        r = re.compile(pattern, flags)
        return [[[m.group(), *m.groups()] for m in r.finditer(text)], r.sub(replacement, text),
                [piece or "" for piece in r.split(text)], bool(r.match(text)), bool(r.fullmatch(text))]
    except (re.error, IndexError):
        return None

path = pathlib.Path(__file__).with_name("cases.jsonl")
cases = [json.loads(line)[:4] for line in path.read_text().split("\n")[:-1]]
path.write_text("".join(json.dumps(case + [result(*case)], ensure_ascii=False) + "\n" for case in cases))

"""Records what Python's Jinja2 3.1 gives for each case: python3 record.py *.cases

A case is one line: a template, in which ⏎ is a newline, then a tab and its output as JSON, or `error`.
A line that starts with @ sets the options for the cases after it.
"""
import json, pathlib, sys
import jinja2, jinja2.sandbox

setting = pathlib.Path(__file__).with_name("setting.json").read_text()

def render(template, options):
    given = json.loads(setting)
    undefined = jinja2.Undefined if options.get("allow_undefined") else jinja2.StrictUndefined
    env = jinja2.sandbox.SandboxedEnvironment(
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], undefined=undefined, loader=jinja2.DictLoader(given["files"]),
        **{name: option for name, option in options.items() if name != "allow_undefined"})
    env.globals.update(given["globals"])
    try:
        return json.dumps(env.from_string(template.replace("⏎", "\n")).render(given["vars"]), ensure_ascii=False)
    except Exception:
        return "error"

for path in map(pathlib.Path, sys.argv[1:]):
    options, lines = {}, []
    for line in path.read_text().split("\n")[:-1]:
        if line.startswith("@"):
            options = json.loads(line[1:])
        else:
            template = line.split("\t")[0]
            line = template + "\t" + render(template, options)
        lines.append(line + "\n")
    path.write_text("".join(lines))

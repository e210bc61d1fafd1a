#!/bin/sh
# An example of a plugin in shell: the function folder.count and the state type folder.present. It needs jq.

field() { printf '%s\n' "$message" | jq -r "$1"; }

# answer takes a jq expression, in which . is the request.
answer() { printf '%s\n' "$message" | jq -c "{result: ($1)}"; }

while IFS= read -r message; do
  path=$(field .kwargs.name)
  case $(field .method) in
  describe)
    answer '[{name: "name", required: true, doc: "The path of the folder."}] as $args | {
      version: 1,
      functions: {count: {doc: "Counts what a folder holds.", args: $args, read_only: true}},
      states: {present: {doc: "Makes sure that a folder exists.", args: $args}}}'
    ;;
  call)
    if [ -d "$path" ]; then
      answer "$(find "$path/." ! -name . -prune -exec echo \; | wc -l)"
    else
      echo '{"error": "there is no such folder"}'
    fi
    ;;
  plan)
    if [ -d "$path" ]; then
      answer '{comment: "The folder exists"}'
    else
      answer '{comment: "Made the folder", steps: [{changes: {new: .kwargs.name}}]}'
    fi
    ;;
  apply)
    # Natron reports an exit, with what was written to standard error.
    mkdir -p -- "$path" || exit
    answer null
    ;;
  *) echo '{"error": "there is no such method"}' ;;
  esac
done

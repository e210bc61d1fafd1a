# Completion of @NAME@ for bash.
_@NAME@() {
  local line=${COMP_LINE:0:COMP_POINT} words=() word offer
  # Bash also breaks words at = and :, so those with no space between them are joined again.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $line == [[:space:]]* || ${#words[@]} -eq 0 ]]; then words+=(""); fi
    line=${line#"${line%%[![:space:]]*}"}
    words[${#words[@]} - 1]+=${line:0:${#word}}
    line=${line:${#word}}
  done
  words=("${words[@]//[\'\"\\]/}")
  words=("${words[@]/#\~\//$HOME/}")
  word=${words[${#words[@]} - 1]}
  # $2 is the end of that word, which is all that bash will replace.
  word=${word%"${2//\\/}"}
  COMPREPLY=()
  while IFS= read -r offer; do
    if [[ $offer == *= ]]; then compopt -o nospace; fi
    printf -v offer %q "${offer#"$word"}"
    COMPREPLY+=("${offer//\\,/,}")
  done < <(@ASK@ "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _@NAME@ @NAME@

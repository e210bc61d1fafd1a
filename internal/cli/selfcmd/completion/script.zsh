#compdef @NAME@
# Completion of @NAME@ for zsh, after compinit.
_@NAME@() {
  local -a before offers
  before=("${(@Q)words[2,CURRENT-1]}")
  offers=(${(f)"$(@ASK@ "${(@)before/#\~\//$HOME/}" "${(Q)PREFIX}" 2>/dev/null)"})
  if (( $#offers )); then
    compadd -S '' -- ${(M)offers:#*=}
    compadd -- ${offers:#*=}
    return 0
  fi
  _files
}
if [[ $funcstack[1] == _@NAME@ ]]; then _@NAME@; else compdef _@NAME@ @NAME@; fi

# Completion of @NAME@ for fish.
function __@NAME@_offers
    set -l before (commandline -opc | string replace -r '^~/' $HOME/)
    set -l word (commandline -ct | string unescape)
    set -l offers (@ASK@ $before[2..-1] "$word" 2>/dev/null)
    if set -q offers[1]
        printf '%s\n' $offers
    else
        __fish_complete_path (commandline -ct)
    end
end
complete -c @NAME@ -f -a '(__@NAME@_offers)'

#!/bin/sh
while read -r request; do
  case $request in
  *'"describe"'*) echo '{"result": {"version": 1, "grains": {}}}' ;;
  *) echo '{"result": {"rack": "from-a-plugin"}}' ;;
  esac
done

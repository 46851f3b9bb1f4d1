#!/bin/sh
# Runs a tool for the go command, but copies a kept binary in place of linking the same one again.
#   reuse-links.sh keep|only TOOL ARGUMENT...
mode=$1
shift
[ "${1##*/}" = link ] || exec "$@"

# The build ID is the go command's own digest of all that goes into the link.
out='' id='' last=''
for argument; do
	[ "$last" != -o ] || out=$argument
	case $argument in -buildid=*) id=${argument#-buildid=} ;; esac
	last=$argument
done
if [ -z "$out" ] || [ -z "$id" ]; then
	exec "$@"
fi

folder=${0%/*}/$TOOLEXEC_IMPORTPATH
kept=$folder/id-${id%%/*}
if [ -s "$kept" ] && cp "$kept" "$out"; then
	exit 0
fi
[ "$mode" = keep ] || exec "$@"
"$@" || exit
# Another verdict may be reading, so the binary appears whole. Failing to keep it is no error.
{
	mkdir -p "$folder" && rm -f "$folder"/id-* && partial=$(mktemp "$folder/id-partial-XXXXXX") &&
		cp -p "$out" "$partial" && mv "$partial" "$kept"
} 2>/dev/null
exit 0

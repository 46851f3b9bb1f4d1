#!/bin/sh
# A class path that starts as Maven's does can use the archive of its classes, which holds javac's.
# shellcheck disable=SC2086 # the options are words
exec java $MAVEN_OPTS -cp "$(echo "$MAVEN_HOME"/boot/plexus-classworlds-*.jar):/fencepost/java/tools/extension" fencepost.extension.Recompiler

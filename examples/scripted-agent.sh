#!/bin/sh
# A script, not an AI. It stands in for an agent of kind "command": the prompt
# comes on standard input, and the response goes to standard output.
cat >/dev/null
for line in '### Re: a scripted answer' '' 'The cache was off.' 'It is on again.' \
	'<!-- patch:status -->' 'Cache is on.' '<!-- /patch:status -->'; do
	echo "$line"
	sleep 0.15
done

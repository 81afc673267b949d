#!/bin/sh
# Plays a conversation in a scratch repository. `make demo` builds what it needs.
set -eu
agent=$(cd "$(dirname "$0")" && pwd)/scripted-agent.sh
scratch=$(mktemp -d)
trap 'docsync stop "$scratch/repo" >/dev/null || true; cd /; rm -rf "$scratch"' EXIT
export HOME="$scratch" XDG_CONFIG_HOME="$scratch/config" GIT_PAGER=cat
export GIT_AUTHOR_NAME=Demo GIT_AUTHOR_EMAIL=demo@example.com GIT_COMMITTER_NAME=Demo GIT_COMMITTER_EMAIL=demo@example.com
git init -q -b main "$scratch/repo"
cd "$scratch/repo"

step() { printf '\n== %s\n' "$1"; }
run() { echo "\$ $*"; "$@"; }
# Saves as an editor would: a line goes above the first that starts with some text.
insert() { awk -v new="$1" -v at="$2" 'index($0, at) == 1 && !done { print new; done = 1 } { print }' plan.md >.saving && mv .saving plan.md; }
exchange() { sed -n '/agent:status/,$p' plan.md | sed 's/^/  | /'; }

step 'A prompt opens a turn'
run docsync new plan.md --title 'Build times' --prompt 'Why is the build slow?'
turn=$(docsync preflight plan.md | sed -n 's/^turn //p')

step 'The answer streams in from a script (not an AI) while the person types'
echo "\$ scripted-agent.sh | docsync respond plan.md --stream --turn $turn"
"$agent" </dev/null | while IFS= read -r line; do
	echo "$line"
	if [ "$line" = 'The cache was off.' ]; then
		until grep -q "$line" plan.md; do sleep 0.05; done
		insert 'And the tests?' '<!-- /agent:exchange'
	fi
done | docsync respond plan.md --stream --turn "$turn"
exchange
echo 'What was typed meanwhile is intact, and not committed:'
git diff -U0 | tail -n 1

step 'A faulty tool doubles the prompt; closeout repairs it'
insert 'Why is the build slow?' '❯ Why'
run docsync commit plan.md

step 'A client tries to overwrite the whole document'
docsync endpoint plan.md --json | full-content

step 'The next turn, with docsync calling the agent'
printf '[agents.script]\nkind = "command"\ncommand = ["%s"]\n' "$agent" >.git/docsync/config.toml
run docsync run plan.md --agent script

step 'Each turn is a commit'
run git log --stat --format='%h %s'
run git status --short

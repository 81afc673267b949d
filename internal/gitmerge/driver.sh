merge_conversation() {
	base=$6 ours=$7 theirs=$8;
	if [ "$ours" = %%X ]; then
		base=base ours=HEAD theirs=$(env | sed -n 's/^GITHEAD_[0-9a-f]*=//p' | sed q);
	fi;
	if docsync=$(FIND_DOCSYNC); then
		"$docsync" hook merge -- "$1" "$2" "$3" "$4" "$5" "$base" "$ours" "${theirs:-theirs}";
		case $? in 0) return 0;; 3) return 1;; esac;
	fi;
	side=;
	case $(cat /proc/$PPID/cmdline 2>/dev/null | tr '\0' '|') in
		*'|-Xours|'* | *'|-X|ours|'* | *'|--strategy-option'[=\|]'ours|'*) side=--ours;;
		*'|-Xtheirs|'* | *'|-X|theirs|'* | *'|--strategy-option'[=\|]'theirs|'*) side=--theirs;;
	esac;
	git merge-file -q $side --marker-size="$4" -L "$ours" -L "$base" -L "${theirs:-theirs}" "$2" "$1" "$3" || return 1;
};
merge_conversation %O %A %B %L %P %S %X %Y

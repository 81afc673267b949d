package merge

import (
	"strings"
	"testing"
)

// left is what git has made of the three versions. A case that wants "" is refused.
func TestReplacingWhatGitLeft(t *testing.T) {
	const code = "See:|```/x/```"
	const sameDraft = "T1|@o|<<<<<<< HEAD/mine|" + code + "/BASE/=======/" + code + "/END other"
	drafts := [3]string{"T1|@o|", "T1|@o|mine|" + code, "T1|@o|" + code}

	const commented = "❯ ask 1|### Re: 1|Answer 1./Why?/More on 1.|T2|@o|"
	const onlyTheComment = "SUMMARY|One.|LINK|<<<<<<< HEAD/=======/Why?/END other|T2|@a|"
	const wholeTurn = "SUMMARY|One.|LINK|<<<<<<< ours/=======/❯ ask 1|### Re: 1|Answer 1./Why?/More on 1./END theirs|T2|@a|"
	archivedTurn := [3]string{"T1|T2|@o|", "SUMMARY|One.|LINK|T2|@a|", commented}

	markers := strings.NewReplacer("BASE", "||||||| base", "END", ">>>>>>>") // conversation has other uses for these signs
	file := func(text string) []byte {
		return []byte(markers.Replace(conversation(text)))
	}
	for name, c := range map[string]struct {
		versions   [3]string
		left, want string
	}{
		"the same lines on both sides": {drafts, sameDraft, drafts[1]},
		"and one of them typed below":  {drafts, sameDraft + "/mine", drafts[1] + "/mine"},
		"and a line typed into one":    {drafts, strings.Replace(sameDraft, "See:", "See:/this", 1), ""},
		"git has dropped a part":       {archivedTurn, onlyTheComment, wholeTurn},
		"and the person the comment":   {archivedTurn, strings.Replace(onlyTheComment, "Why?/", "", 1), ""},
	} {
		t.Run(name, func(t *testing.T) {
			versions := [3][]byte{file(c.versions[0]), file(c.versions[1]), file(c.versions[2])}
			merged, _ := Files(versions[0], versions[1], versions[2], Style{})
			got, ok := Replacing(file(c.left), merged.Content, versions)
			if ok != (c.want != "") || ok && string(got) != string(file(c.want)) {
				t.Errorf("%v, with\n%s", ok, got)
			}
		})
	}
}

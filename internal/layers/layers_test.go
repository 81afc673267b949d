// Package layers is a test: the imports under internal follow the table in docs/architecture.md.
package layers

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ofTests are the folders that hold no part of the program.
var ofTests = []string{"endurance", "layers", "simulation", "testing"}

// order returns the names in the first column of the table of internal packages, from the top.
func order(t *testing.T) []string {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "Imports point down this table")
	table, _, _ = strings.Cut(table, "\n## ")
	var names []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(table, -1) {
		names = append(names, regexp.MustCompile(`\w+`).FindAllString(cell, -1)...)
	}
	return names
}

func TestTheTableNamesEveryPackageOnce(t *testing.T) {
	folders, err := os.ReadDir("..")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, folder := range folders {
		if !slices.Contains(ofTests, folder.Name()) {
			want = append(want, folder.Name())
		}
	}
	if got := slices.Sorted(slices.Values(order(t))); !slices.Equal(got, want) {
		t.Errorf("the table has\n%v\nand the folder has\n%v", got, want)
	}
}

func TestImportsPointDown(t *testing.T) {
	everySystem := build.Default
	everySystem.UseAllFiles = true
	names := order(t)
	for i, name := range names {
		pkg, err := everySystem.ImportDir(filepath.Join("..", name), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if other, isInternal := strings.CutPrefix(path, "docsync/internal/"); isInternal && !slices.Contains(names[i+1:], other) {
				t.Errorf("%s imports %s, which does not come after it in the table", name, other)
			}
		}
	}
}

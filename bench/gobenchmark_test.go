package main

import (
	"slices"
	"testing"
)

func TestBenchmarkRows(t *testing.T) {
	got := benchmarkRows("goos: linux\nBenchmarkCloseout\nBenchmarkCloseout/100-2 \t 51\t 11.0 git-ms\t 2.4 ratio\nBenchmarkCloseout/10000 \t 51\t 59 git-ms\nPASS\n")
	want := []row{{what: "Closeout/100 git-ms", ours: "11.0"}, {what: "Closeout/100 ratio", ours: "2.4"}, {what: "Closeout/10000 git-ms", ours: "59"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

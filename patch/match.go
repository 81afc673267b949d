package patch

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A pair says that item a of one list is item b of another.
type pair struct{ a, b int32 }

// largestGap bounds what go-diff is given at once. Its time is quadratic, and
// its own deadline would make the result depend on the machine's load.
const largestGap = 256

// match returns a common subsequence of two lists of keys: a longest one
// where the lists differ little, and one that takes the earliest of equal keys.
func match(a, b []string) []pair {
	numbers := make(map[string]int32)
	number := func(keys []string) []item {
		items := make([]item, len(keys))
		for i, key := range keys {
			n, ok := numbers[key]
			if !ok {
				n = int32(len(numbers))
				numbers[key] = n
			}
			items[i] = item{int32(i), n}
		}
		return items
	}
	x, y := number(a), number(b)
	pairs := matchItems(nil, x, y, 4)
	last := pair{-1, -1}
	for n, p := range pairs {
		key := x[p.a].key
		for last.a++; x[last.a].key != key; {
			last.a++
		}
		for last.b++; y[last.b].key != key; {
			last.b++
		}
		pairs[n] = last
	}
	return pairs
}

type item struct{ at, key int32 }

func matchItems(pairs []pair, a, b []item, rounds int) []pair {
	for len(a) > 0 && len(b) > 0 && a[0].key == b[0].key {
		pairs = append(pairs, pair{a[0].at, b[0].at})
		a, b = a[1:], b[1:]
	}
	tail := 0
	for tail < min(len(a), len(b)) && a[len(a)-1-tail].key == b[len(b)-1-tail].key {
		tail++
	}
	x, y := a[:len(a)-tail], b[:len(b)-tail]
	switch {
	case len(x) == 0 || len(y) == 0:
	case max(len(x), len(y)) <= largestGap || rounds == 0:
		pairs = matchWindows(pairs, x, y)
	default:
		pairs = matchAnchored(pairs, x, y, rounds)
	}
	for i := range tail {
		pairs = append(pairs, pair{a[len(x)+i].at, b[len(y)+i].at})
	}
	return pairs
}

// matchAnchored drops the keys that only one list has, and cuts both lists at
// the keys that each has once.
func matchAnchored(pairs []pair, a, b []item, rounds int) []pair {
	counts := make(map[int32][2]int32)
	for side, items := range [2][]item{a, b} {
		for _, it := range items {
			c := counts[it.key]
			c[side]++
			counts[it.key] = c
		}
	}
	alone := func(it item) bool { return counts[it.key][0] == 0 || counts[it.key][1] == 0 }
	a, b = slices.DeleteFunc(slices.Clone(a), alone), slices.DeleteFunc(slices.Clone(b), alone)
	inB := make(map[int32]int32)
	for j, it := range b {
		if counts[it.key] == [2]int32{1, 1} {
			inB[it.key] = int32(j)
		}
	}
	var anchors []pair
	for i, it := range a {
		if j, ok := inB[it.key]; ok {
			anchors = append(anchors, pair{int32(i), j})
		}
	}
	if len(anchors) == 0 {
		return matchItems(pairs, a, b, 0)
	}
	var from pair
	for _, p := range ascending(anchors) {
		pairs = append(matchItems(pairs, a[from.a:p.a], b[from.b:p.b], rounds-1), pair{a[p.a].at, b[p.b].at})
		from = pair{p.a + 1, p.b + 1}
	}
	return matchItems(pairs, a[from.a:], b[from.b:], rounds-1)
}

// ascending returns the most pairs, of some that ascend in a, that also ascend in b.
func ascending(pairs []pair) []pair {
	var ends []int // for each length, the pair that ends the best run of that length
	before := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].b > p.b })
		if n > 0 {
			before[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = pairs[ends[n]]
		if n > 0 {
			ends[n-1] = before[ends[n]]
		}
	}
	return run
}

// matchWindows runs go-diff over the two lists, a bounded piece at a time.
func matchWindows(pairs []pair, a, b []item) []pair {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	size := largestGap
	if len(a)+len(b) > 256*largestGap {
		size /= 8 // so many equal lines have no best match worth the wait
	}
	for len(a) > 0 && len(b) > 0 {
		x, y := a[:min(len(a), size)], b[:min(len(b), size)]
		whole := len(x) == len(a) && len(y) == len(b)
		runes := make(map[int32]rune)
		spell := func(items []item) []rune {
			word := make([]rune, len(items))
			for i, it := range items {
				if runes[it.key] == 0 {
					runes[it.key] = rune(len(runes) + 1)
				}
				word[i] = runes[it.key]
			}
			return word
		}
		var i, j, nextA, nextB int
		for _, d := range differ.DiffMainRunes(spell(x), spell(y), false) {
			n := utf8.RuneCountInString(d.Text)
			if d.Type == diffmatchpatch.DiffEqual {
				if !whole && nextA > 0 && max(i, j) > size/2 {
					break // the far half of a window lacks its context
				}
				for k := range n {
					pairs = append(pairs, pair{x[i+k].at, y[j+k].at})
				}
				nextA, nextB = i+n, j+n
			}
			if d.Type != diffmatchpatch.DiffInsert {
				i += n
			}
			if d.Type != diffmatchpatch.DiffDelete {
				j += n
			}
		}
		switch {
		case whole:
			return pairs
		case nextA > 0:
			a, b = a[nextA:], b[nextB:]
		case len(a) > len(b):
			a = a[len(x):]
		default:
			b = b[len(y):]
		}
	}
	return pairs
}

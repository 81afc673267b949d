package main

import (
	"context"
	"fmt"
	"slices"
)

// A row is one line of the table.
type row struct{ what, ours, beside, ratio, target string }

// A run is one part being measured.
type run struct {
	ctx      context.Context
	program  string
	dir      string
	rows     []row
	missed   bool
	cleanups []func()
}

// A failure unwinds a part, as a test's Fatal does.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// try runs a part, then its cleanups, and returns the failure that ended it.
func (r *run) try(measure func(*run)) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	measure(r)
	return nil
}

func (r *run) add(row row) { r.rows = append(r.rows, row) }

// atMost words a target and whether it is met.
func (r *run) atMost(value, limit float64) string {
	if value <= limit {
		return fmt.Sprintf("at most %g: met", limit)
	}
	r.missed = true
	return fmt.Sprintf("at most %g: MISSED", limit)
}

// compare adds two figures and their ratio, which has a target unless limit is 0.
func (r *run) compare(what, unit string, ours, other, limit float64) {
	line := row{what: what, ours: figure(ours, unit), beside: figure(other, unit), ratio: fmt.Sprintf("%.3g", ours/other)}
	if limit > 0 {
		line.target = r.atMost(ours/other, limit)
	}
	r.add(line)
}

func figure(value float64, unit string) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.1f %s", value, unit)
}

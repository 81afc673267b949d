//go:build !linux && !darwin

package gitclose

import "time"

// Other systems do not readily show a process's arguments, so no reader is seen.

func processes() []int { return nil }

func describe(int, string) (args []string, age time.Duration) { return nil, 0 }

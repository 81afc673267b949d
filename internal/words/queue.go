package words

import "fmt"

// Queued says where a queued prompt stands, given how many are queued ahead of it.
func Queued(ahead int) string {
	if ahead == 0 {
		return "queued, and next in line"
	}
	return fmt.Sprintf("queued, behind %d more", ahead)
}

// Queue says how many prompts are queued. It is "" if none is.
func Queue(count int, paused bool) string {
	switch {
	case count == 0:
		return ""
	case paused:
		return fmt.Sprintf("%d queued, paused until the next run", count)
	}
	return fmt.Sprintf("%d queued", count)
}

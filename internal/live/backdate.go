package live

import (
	"os"
	"time"
)

// ReplaceBackdated is [Replace] for a file that is never seen with any time of modification but the given one.
// An editor that knows that time does not notice the write, so data must be what that editor holds.
func ReplaceBackdated(path, id string, old, data []byte, modified time.Time) (replaced bool, err error) {
	var datingErr error
	cannotBeDated := func() bool { // called between the writing of the new file and the swap
		datingErr = os.Chtimes(tempName(path, id), time.Time{}, modified)
		return datingErr != nil
	}
	replaced, err = replaceFile(path, id, old, data, cannotBeDated)
	if datingErr != nil {
		return false, datingErr
	}
	return replaced, err
}

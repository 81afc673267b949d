// Package fault names the durable steps, so that tests can kill the process
// or fail the disk at each of them.
package fault

// Hook is nil except in tests, which set it before anything else runs.
var Hook func(step string) error

// At marks the moment just before or after a durable step.
func At(step string) error {
	if Hook == nil {
		return nil
	}
	return Hook(step)
}

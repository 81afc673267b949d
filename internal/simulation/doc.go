// Package simulation has only tests. They run the real document loop and the real
// rules against models of the file, the editor, git, the store and the adapters.
//
// Everything happens on one goroutine, and follows from a seed. The loop lets go
// of its lock while git runs, so the model of git calls back into the document
// there: that is how other requests fall in the middle of a step or a commit.
//
// Each seed plays four stories:
//
//   - A dialogue (dialogue_test.go) takes turns in order. Its prompts repeat, and
//     each line has a hidden identity, so it can say exactly what is unanswered.
//   - A scramble (scramble_test.go) sends any event at any time to a file that two
//     conversations share. Its lines are all different, so it needs no order.
//   - A rush (queue_test.go) queues prompts, types on after the run key and interrupts.
//   - A saga (saga_test.go) compacts a conversation again and again, and then forks it.
//
// promises_test.go has what all must keep, and planted_test.go the bugs that
// they must catch. To replay a seed and see what happened:
//
//	go test ./internal/simulation -run Simulation -seed N
package simulation

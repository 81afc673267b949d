package turn

// IsByline reports whether a line has the form of the one that ends a response.
func IsByline(line string) bool { return bylineForm.MatchString(line) }

package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
)

const (
	// largestFile is the size up to which a file's bytes are kept.
	largestFile = 8 << 20
	// mostBytes bounds what one look at the work tree keeps. A file counts as at least leastCharge, which bounds their number too.
	mostBytes   = 64 << 20
	leastCharge = 4 << 10
)

// modeBits are the parts of a mode that are compared and put back.
const modeBits = fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// A file is what is at a path: a regular file, a symlink, or a folder without what is in it. The zero value is nothing.
type file struct {
	Exists bool
	Mode   fs.FileMode
	// Hash finds its bytes, or a link's target, in a [contents]. It is "" if they are not known.
	Hash string
	// Size and Modified stand in for the bytes where those are not known.
	Size, Modified int64
}

func fileOf(info fs.FileInfo) file {
	f := file{Exists: true, Mode: info.Mode() & modeBits, Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if f.isLink() {
		f.Mode = fs.ModeSymlink // A link's permissions mean nothing.
	}
	return f
}

func folderWith(mode fs.FileMode) file { return file{Exists: true, Mode: mode | fs.ModeDir} }

func (f file) isLink() bool       { return f.Mode&fs.ModeSymlink != 0 }
func (f file) isRegular() bool    { return f.Exists && f.Mode.IsRegular() }
func (f file) isExecutable() bool { return f.Mode&0o100 != 0 }

// isKnown reports whether the path could be made so again.
func (f file) isKnown() bool { return !f.Exists || f.Hash != "" }

// hasBytesOf reports whether two files are of one type and hold the same.
func (f file) hasBytesOf(other file) bool {
	switch {
	case f.Exists != other.Exists || f.Mode.Type() != other.Mode.Type():
		return false
	case f.Hash != "" && other.Hash != "":
		return f.Hash == other.Hash
	}
	return f.Size == other.Size && f.Modified == other.Modified
}

func (f file) equals(other file) bool { return f.hasBytesOf(other) && f.Mode == other.Mode }

// contents holds the bytes of files by their hashes.
type contents map[string][]byte

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// add keeps bytes, and returns the file with them.
func (c contents) add(f file, data []byte) file {
	f.Hash, f.Size = hashOf(data), int64(len(data))
	c[f.Hash] = data
	return f
}

// A budget is how many more bytes may be kept.
type budget int64

// spend reports whether a file of that size is to be kept, and if so counts it.
func (b *budget) spend(size int64) bool {
	charge := budget(max(size, leastCharge))
	if size > largestFile || charge > *b {
		return false
	}
	*b -= charge
	return true
}

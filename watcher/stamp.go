package watcher

import (
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// maxDigest is the size of the largest file whose text is ever read.
const maxDigest = 1 << 20

var seed = maphash.MakeSeed()

// status is what the system says of a path. Times are Unix nanoseconds.
type status struct {
	mode                fs.FileMode // the type bits
	id                  uint64      // made from device, inode and birth
	target              uint64      // the id of a symlink's target
	size                int64
	mtime, ctime, birth int64 // birth is 0 where it is not kept
}

func mix(a, b, c uint64) uint64 { return maphash.Comparable(seed, [3]uint64{a, b, c}) }

// A stamp is what the inventory remembers of a file. The hashes are short to save
// memory; two of them would have to collide at once to hide a write.
type stamp struct {
	id      uint64
	version uint32 // made from size and mtime
	sum     uint32 // of the text, if it was read; else 0
	ctime   uint32 // hashed; it gives away a write whose mtime was put back
	exists  bool
	unique  bool // no file made later can have this id
	fresh   bool // taken so soon after a change that another could leave the same times
	unsure  bool // empty or large, so likely to be in the middle of a save
}

// fineTick is the clockTick of most file systems.
const fineTick = 20 * time.Millisecond

// clockTick is how long the file system's clock may stand still.
func (s status) clockTick() time.Duration {
	if s.ctime%int64(10*time.Millisecond) == 0 {
		return 2 * time.Second // FAT, HFS+ and some network mounts
	}
	return fineTick
}

func (s status) recent() bool { return time.Since(time.Unix(0, s.ctime)).Abs() < 2*time.Second }

// RACE: where a file server's clock is off and coarse, a second write of the same
// size within one of its ticks goes unreported until the file changes again.
func (s status) stamp() stamp {
	now, tick := time.Now().UnixNano(), s.clockTick()
	return stamp{
		id:      s.id,
		version: uint32(mix(uint64(s.size), uint64(s.mtime), s.target)),
		ctime:   uint32(mix(uint64(s.ctime), 0, 0)),
		exists:  true,
		unique:  s.birth != 0 && time.Duration(now-s.birth) > tick,
		fresh:   time.Duration(now-s.ctime).Abs() < tick,
		unsure:  s.size == 0 || s.size > maxDigest,
	}
}

// vouchesFor reports whether the times alone prove that nothing has changed.
func (s stamp) vouchesFor(now stamp) bool {
	return !s.fresh && s.id == now.id && s.version == now.version && s.ctime == now.ctime
}

// differs reports whether going from s to now is worth an event. The text, where
// it is known, keeps the chmod that ends Vim's save from being a second one.
func (s stamp) differs(now stamp) bool {
	switch {
	case s.id != now.id || s.version != now.version:
		return true
	case s.sum != 0 && now.sum != 0:
		return s.sum != now.sum
	}
	return s.ctime != now.ctime || s.fresh
}

// edited is differs for a file that has moved, which itself changes ctime.
func (s stamp) edited(now stamp) bool {
	return s.version != now.version || s.sum != 0 && now.sum != 0 && s.sum != now.sum
}

// sameFile tells a file that has moved from a new one that was handed its inode.
// Where the time of birth cannot, only an unchanged file counts as the same.
func (s stamp) sameFile(now stamp) bool {
	return s.id == now.id && (s.unique || !s.edited(now))
}

// throughLink describes a symlink's target, under the identity of the link.
func throughLink(name string, link status) (status, error) {
	s, err := stat(nil, name, true)
	s.target, s.id, s.birth = s.id, link.id, link.birth
	return s, err
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// digest hashes a file's text, or returns 0.
func digest(name string, size int64) uint32 {
	if size > maxDigest || openingBlocksSaves {
		return 0
	}
	f, err := openToRead(name)
	if err != nil {
		return 0
	}
	defer f.Close()
	buf := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buf)
	var h maphash.Hash
	h.SetSeed(seed)
	if _, err := io.CopyBuffer(&h, io.LimitReader(f, size), buf[:]); err != nil {
		return 0
	}
	return uint32(h.Sum64()) | 1
}

// openToRead cannot hang on a file that has just been replaced by a pipe.
func openToRead(name string) (*os.File, error) {
	f, err := openShared(name)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, syscall.EINVAL
	}
	return f, nil
}

//go:build editors && unix

package nvim_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
)

// pack appends as much of MessagePack as a request to Neovim needs.
func pack(out []byte, value any) []byte {
	switch v := value.(type) {
	case int:
		return binary.BigEndian.AppendUint32(append(out, 0xce), uint32(v))
	case string:
		return append(binary.BigEndian.AppendUint32(append(out, 0xdb), uint32(len(v))), v...)
	case []any:
		out = append(out, 0x90|byte(len(v)))
		for _, item := range v {
			out = pack(out, item)
		}
		return out
	case struct{}:
		return append(out, 0x80)
	}
	panic(fmt.Sprintf("cannot pack %T", value))
}

// An unpacker reads lists, strings and unsigned numbers. A map becomes a list of its keys and values, and the rest nil.
type unpacker struct {
	in  *bufio.Reader
	err error
}

func (u *unpacker) bytes(n int) []byte {
	data := make([]byte, n)
	if u.err == nil {
		_, u.err = io.ReadFull(u.in, data)
	}
	return data
}

func (u *unpacker) number(size int) (n int) {
	for _, b := range u.bytes(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (u *unpacker) list(n int) []any {
	items := make([]any, n)
	for i := range items {
		items[i] = u.next()
	}
	return items
}

func (u *unpacker) next() any {
	switch b := u.number(1); {
	case b < 0x80:
		return b
	case b < 0x90:
		return u.list(2 * (b & 15))
	case b < 0xa0:
		return u.list(b & 15)
	case b < 0xc0:
		return string(u.bytes(b & 31))
	case b < 0xc4 || b >= 0xe0:
	case b < 0xc7:
		return string(u.bytes(u.number(1 << (b - 0xc4))))
	case b < 0xca:
		u.bytes(u.number(1<<(b-0xc7)) + 1)
	case b < 0xcc:
		u.bytes(4 << (b - 0xca))
	case b < 0xd4:
		return u.number(1 << (b & 3))
	case b < 0xd9:
		u.bytes(1<<(b-0xd4) + 1)
	case b < 0xdc:
		return string(u.bytes(u.number(1 << (b - 0xd9))))
	case b < 0xde:
		return u.list(u.number(2 << (b - 0xdc)))
	default:
		return u.list(2 * u.number(2<<(b-0xde)))
	}
	return nil
}

package wire

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/jackc/pgproto3/v2"
)

// FuzzReader reads a start-up packet and then messages. Whatever the bytes, that ends in an error and not in a panic.
func FuzzReader(f *testing.F) {
	stream, _ := (&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": "ada"}}).Encode(nil)
	for _, m := range []pgproto3.FrontendMessage{
		&pgproto3.Query{String: "SELECT 1"}, &pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{23}},
		&pgproto3.Bind{Parameters: [][]byte{{'1'}, nil}, ResultFormatCodes: []int16{1}},
		&pgproto3.Describe{ObjectType: portalObject}, &pgproto3.Execute{}, &pgproto3.Close{ObjectType: statementObject}, &pgproto3.Sync{},
	} {
		stream, _ = m.Encode(stream)
		f.Add(bytes.Clone(stream))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		in := &input{reader: bufio.NewReaderSize(bytes.NewReader(data), 64)}
		_, body, err := in.packet()
		if err != nil {
			return
		}
		_, _ = startupParameters(string(body))
		for read := len(body); ; {
			kind, body, err := in.message()
			if err != nil {
				return
			}
			if read += 1 + lengthBytes + len(body); read > len(data) {
				t.Fatalf("read %d bytes of %d", read, len(data))
			}
			if m, err := decode(kind, body); (m == nil) == (err == nil) {
				t.Fatalf("message %q gave %v and %v", kind, m, err)
			}
		}
	})
}

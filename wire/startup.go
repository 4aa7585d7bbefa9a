package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
)

// A first packet begins with a protocol version, or with one of these.
const (
	cancelRequest = 1234<<16 | 5678
	sslRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

const (
	protocolMajor = 3
	// extensionPrefix marks a start-up parameter as an option of the protocol, not a setting.
	extensionPrefix = "_pq_."
)

// startUp reads packets until one asks for a session, and checks its login. It returns io.EOF after a CancelRequest.
func (s *server) startUp(ctx context.Context, in *input, out *output) (engine.Login, error) {
	in.setDeadline(time.Now().Add(s.StartupTimeout))
	defer in.setDeadline(time.Time{})
	ctx, cancel := context.WithTimeout(ctx, s.StartupTimeout)
	defer cancel()
	var declined []uint32
	for {
		code, body, err := in.packet()
		switch {
		case err != nil:
			return engine.Login{}, err
		case code == cancelRequest:
			var key pgproto3.BackendKeyData
			if decodes(&key, body) {
				s.keys.cancel(key)
			}
			return engine.Login{}, io.EOF
		case code == sslRequest && s.Certificate != nil && in.secure == nil:
			if err := s.encrypt(in, out); err != nil {
				return engine.Login{}, err
			}
		case (code == sslRequest || code == gssRequest) && in.secure == nil && !slices.Contains(declined, code):
			declined = append(declined, code)
			out.sendBytes('N')
			out.flush()
		default:
			login, err := negotiate(out, code, body)
			if err == nil {
				err = s.admit(ctx, in, out, &login)
			}
			return login, err
		}
	}
}

// packet reads a message of start-up, which has no kind. pgproto3's reader knows only version 3.0.
func (in *input) packet() (code uint32, body []byte, err error) {
	const codeBytes = 4
	header, err := in.next(lengthBytes)
	if err != nil {
		return 0, nil, err
	}
	length := int(binary.BigEndian.Uint32(header))
	if length < lengthBytes+codeBytes || length > maxSmallMessage {
		return 0, nil, violation("invalid length of startup packet")
	}
	if body, err = in.next(length - lengthBytes); err != nil {
		return 0, nil, err
	}
	return binary.BigEndian.Uint32(body), body[codeBytes:], nil
}

// negotiate accepts any version 3.x, and tells a newer client that it gets 3.0 and no extensions.
func negotiate(out *output, version uint32, body []byte) (engine.Login, error) {
	major, minor := version>>16, version&0xffff
	if major != protocolMajor {
		return engine.Login{}, sqlerr.New(sqlerr.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", major, minor)
	}
	parameters, err := startupParameters(string(body))
	if err != nil {
		return engine.Login{}, err
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if strings.HasPrefix(name, extensionPrefix) {
			extensions = append(extensions, name)
			delete(parameters, name)
		}
	}
	if minor > 0 || len(extensions) > 0 {
		out.sendBytes(negotiateProtocolVersion(extensions)...)
	}
	user := parameters["user"]
	if user == "" {
		return engine.Login{}, sqlerr.New(sqlerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	return engine.Login{User: user, Database: cmp.Or(parameters["database"], user), Parameters: parameters, Notify: out.notify}, nil
}

// startupParameters reads names and values that each end in a NUL, up to an empty name.
func startupParameters(body string) (map[string]string, error) {
	parameters := make(map[string]string)
	for body != "\x00" {
		name, rest, _ := strings.Cut(body, "\x00")
		value, rest, ok := strings.Cut(rest, "\x00")
		if !ok || name == "" {
			return nil, violation("invalid startup packet layout: expected terminator as last byte")
		}
		if err := cmp.Or(codec.CheckUTF8(name), codec.CheckUTF8(value)); err != nil {
			return nil, err
		}
		parameters[name], body = value, rest
	}
	return parameters, nil
}

func negotiateProtocolVersion(declined []string) []byte {
	m := []byte{'v', 0, 0, 0, 0}
	m = binary.BigEndian.AppendUint32(m, pgproto3.ProtocolVersionNumber)
	m = binary.BigEndian.AppendUint32(m, uint32(len(declined)))
	for _, name := range declined {
		m = append(append(m, name...), 0)
	}
	binary.BigEndian.PutUint32(m[1:], uint32(len(m)-1))
	return m
}

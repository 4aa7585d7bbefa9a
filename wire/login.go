package wire

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	passwordMessage = 'p'
	plainSCRAM      = "SCRAM-SHA-256"
	// boundSCRAM also proves that the client's TLS ends at this server.
	boundSCRAM = plainSCRAM + "-PLUS"
)

// encrypt answers an SSLRequest, and moves both sides of the connection onto TLS.
func (s *server) encrypt(in *input, out *output) error {
	if in.reader.Buffered() > 0 {
		return violation("received unencrypted data after SSL request")
	}
	out.sendBytes('S')
	out.flush()
	in.secure = tls.Server(in.socket, &tls.Config{Certificates: []tls.Certificate{*s.Certificate}, MinVersion: tls.VersionTLS12})
	in.reader, out.socket = bufio.NewReaderSize(in.secure, inputBufferBytes), in.secure
	return nil // the next read shakes hands, under start-up's deadline
}

// admit checks the client's password, if there are users, and completes its login.
func (s *server) admit(in *input, out *output, login *engine.Login) error {
	if address, ok := in.socket.RemoteAddr().(*net.TCPAddr); ok {
		login.Client = address.AddrPort()
	}
	var binding scram.ChannelBinding
	if in.secure != nil {
		state := in.secure.ConnectionState()
		login.TLSVersion, login.Cipher = strings.Replace(tls.VersionName(state.Version), " ", "v", 1), tls.CipherSuiteName(state.CipherSuite)
		// Some kinds of certificate have no such binding. It is then not offered.
		binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{s.Certificate.Leaf}})
	}
	if s.Users == "" {
		return nil
	}
	user, err := s.Users.Find(login.User)
	if err != nil {
		s.Logger.Error("cannot read the users", "error", err)
		return sqlerr.New(sqlerr.InvalidAuthorization, "the server cannot read its file of users")
	}
	authority, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return user.Verifier, nil })
	if err != nil {
		return err
	}
	conversation := authority.NewConversationWithChannelBinding(binding)
	if err := exchange(in, out, conversation, binding.IsSupported()); err != nil {
		return err
	}
	if !conversation.Valid() {
		s.Logger.Warn("password authentication failed", "user", login.User, "client", login.Client)
		return sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, login.User)
	}
	login.Reader = !user.Admin
	return nil
}

// exchange runs SCRAM. A wrong proof is no error here: the conversation is then not valid.
func exchange(in *input, out *output, conversation *scram.ServerConversation, bindable bool) error {
	mechanisms := []string{plainSCRAM}
	if bindable {
		mechanisms = []string{boundSCRAM, plainSCRAM}
	}
	body, err := ask(in, out, &pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms})
	if err != nil {
		return err
	}
	var first pgproto3.SASLInitialResponse
	if !decodes(&first, body) || !slices.Contains(mechanisms, first.AuthMechanism) {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil || conversation.AuthzID() != "" || (first.AuthMechanism == boundSCRAM) != strings.HasPrefix(string(first.Data), "p=") {
		return violation("malformed SCRAM message, or a channel binding that was not agreed")
	}
	if body, err = ask(in, out, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}); err != nil {
		return err
	}
	if signature, refusal := conversation.Step(string(body)); refusal == nil {
		out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	}
	return nil
}

// ask sends a request, and reads the body of the answer. It takes only a small one, since the client is still a stranger.
func ask(in *input, out *output, request pgproto3.BackendMessage) ([]byte, error) {
	out.send(request)
	out.flush()
	header, err := in.next(1 + lengthBytes)
	if err != nil {
		return nil, err
	}
	switch length := binary.BigEndian.Uint32(header[1:]); {
	case header[0] != passwordMessage:
		return nil, violation("expected SASL response, got message type %d", header[0])
	case length < lengthBytes || length > maxSmallMessage:
		return nil, violation("invalid message length")
	default:
		return in.next(int(length) - lengthBytes)
	}
}

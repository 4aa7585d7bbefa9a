package wire

import (
	"bufio"
	"context"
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
	in.certificate = s.Certificate()
	in.secure = tls.Server(in.socket, &tls.Config{Certificates: []tls.Certificate{*in.certificate}, MinVersion: tls.VersionTLS12})
	in.reader, out.socket = bufio.NewReaderSize(in.secure, inputBufferBytes), in.secure
	return nil // the next read shakes hands, under start-up's deadline
}

// admit checks the client's password, if there are users, and completes its login.
func (s *server) admit(ctx context.Context, in *input, out *output, login *engine.Login) error {
	if address, ok := in.socket.RemoteAddr().(*net.TCPAddr); ok {
		login.Client = address.AddrPort()
	}
	var binding scram.ChannelBinding
	if in.secure != nil {
		state := in.secure.ConnectionState()
		login.TLSVersion, login.Cipher = strings.Replace(tls.VersionName(state.Version), " ", "v", 1), tls.CipherSuiteName(state.CipherSuite)
		// Some kinds of certificate have no such binding. It is then not offered.
		binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{in.certificate.Leaf}})
	} else if s.RequireTLS.Requires(login.Client.Addr()) {
		return sqlerr.New(sqlerr.InvalidAuthorization, "this server requires TLS").
			WithHint("Connect with sslmode=require, or start pail with --require-tls off.")
	}
	if !s.engine.ChecksPasswords() {
		return nil
	}
	account, err := s.engine.Account(login.User)
	if err != nil {
		s.Logger.Error("cannot read the users", "error", err)
		return sqlerr.New(sqlerr.InvalidAuthorization, "the server cannot read its file of users")
	}
	authority, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return account.Verifier, nil })
	if err != nil {
		return err
	}
	conversation := authority.NewConversationWithChannelBinding(binding)
	proof, err := challenge(in, out, conversation, binding.IsSupported())
	if err != nil {
		return err
	}
	var signature string
	if !s.Throttle.Try(ctx, login.Client.Addr(), func() bool {
		signature, err = conversation.Step(proof)
		return err == nil && conversation.Valid()
	}) {
		s.Logger.Warn("password authentication failed", "user", login.User, "client", login.Client)
		return sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, login.User)
	}
	out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	login.Account = account
	return nil
}

// challenge runs SCRAM until the client has sent its proof.
func challenge(in *input, out *output, conversation *scram.ServerConversation, bindable bool) (proof string, _ error) {
	mechanisms := []string{plainSCRAM}
	if bindable {
		mechanisms = []string{boundSCRAM, plainSCRAM}
	}
	body, err := ask(in, out, &pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms})
	if err != nil {
		return "", err
	}
	var first pgproto3.SASLInitialResponse
	if !decodes(&first, body) || !slices.Contains(mechanisms, first.AuthMechanism) {
		return "", violation("client selected an invalid SASL authentication mechanism")
	}
	nonce, err := conversation.Step(string(first.Data))
	if err != nil || conversation.AuthzID() != "" || (first.AuthMechanism == boundSCRAM) != strings.HasPrefix(string(first.Data), "p=") {
		return "", violation("malformed SCRAM message, or a channel binding that was not agreed")
	}
	body, err = ask(in, out, &pgproto3.AuthenticationSASLContinue{Data: []byte(nonce)})
	return string(body), err
}

// ask sends a request, and reads the body of the answer. That must be small, since the client has not logged in yet.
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

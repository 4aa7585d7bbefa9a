package users

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"

	"github.com/pail/pail/internal/sqlerr"
)

// These are PostgreSQL's.
const (
	iterations = 4096
	saltBytes  = 16
)

// Verifier lets a server check a password by SCRAM-SHA-256, without knowing it.
type Verifier = scram.StoredCredentials

func newVerifier(password string) (Verifier, error) {
	salt := make([]byte, saltBytes)
	rand.Read(salt)
	return derive(password, scram.KeyFactors{Salt: string(salt), Iters: iterations})
}

func derive(password string, factors scram.KeyFactors) (Verifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// As in PostgreSQL and its drivers, a password that SASLprep refuses counts as it is.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return Verifier{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

// Matches checks a password that was given in full.
func Matches(v Verifier, password string) bool {
	derived, err := derive(password, v.KeyFactors)
	return err == nil && hmac.Equal(derived.StoredKey, v.StoredKey)
}

// Fingerprint differs each time that a password is set, and tells nothing of it.
func Fingerprint(v Verifier) string {
	digest := sha256.Sum256([]byte(v.Salt))
	return base64.StdEncoding.EncodeToString(digest[:saltBytes])
}

var md5Form = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

// VerifierOf returns what to store for the PASSWORD of a role, which may already be a verifier. It is empty for no password.
func VerifierOf(password string) (string, error) {
	if _, err := ParseVerifier(password); err == nil || password == "" {
		return password, nil
	}
	if md5Form.MatchString(password) {
		return "", sqlerr.Unsupported("an MD5 password").WithHint("Give the password itself, or its SCRAM-SHA-256 verifier.")
	}
	v, err := newVerifier(password)
	return formatVerifier(v), err
}

// Decoy returns a verifier that no password matches. Its salt is the same each time, as a real user's is.
func Decoy(secret []byte, name string) Verifier {
	hash := hmac.New(sha256.New, secret)
	hash.Write([]byte(name))
	key := make([]byte, sha256.Size)
	rand.Read(key)
	return Verifier{KeyFactors: scram.KeyFactors{Salt: string(hash.Sum(nil)[:saltBytes]), Iters: iterations}, StoredKey: key, ServerKey: key}
}

// formatVerifier writes the form of PostgreSQL's pg_authid.rolpassword.
func formatVerifier(v Verifier) string {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", v.Iters, encode([]byte(v.Salt)), encode(v.StoredKey), encode(v.ServerKey))
}

var verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$([1-9]\d{0,8}):([^$]+)\$([^:]+):(.+)$`)

// ParseVerifier reads that form.
func ParseVerifier(text string) (v Verifier, _ error) {
	if m := verifierForm.FindStringSubmatch(text); m != nil {
		decode := base64.StdEncoding.DecodeString
		salt, saltErr := decode(m[2])
		stored, storedErr := decode(m[3])
		server, serverErr := decode(m[4])
		if errors.Join(saltErr, storedErr, serverErr) == nil && len(stored) == sha256.Size && len(server) == sha256.Size {
			v.Iters, _ = strconv.Atoi(m[1])
			v.Salt, v.StoredKey, v.ServerKey = string(salt), stored, server
			return v, nil
		}
	}
	return v, errors.New("the third field is not a SCRAM-SHA-256 verifier")
}

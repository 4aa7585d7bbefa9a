package wire

import (
	"crypto/rand"
	"encoding/binary"
	"sync"

	"github.com/jackc/pgproto3/v2"

	"github.com/pail/pail/engine"
)

// cancelKeys finds the session that a CancelRequest names.
type cancelKeys struct {
	mu       sync.Mutex
	sessions map[pgproto3.BackendKeyData]*engine.Session
}

func (k *cancelKeys) add(session *engine.Session) pgproto3.BackendKeyData {
	var secret [4]byte
	rand.Read(secret[:])
	key := pgproto3.BackendKeyData{ProcessID: uint32(session.ProcessID()), SecretKey: binary.BigEndian.Uint32(secret[:])}

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sessions == nil {
		k.sessions = make(map[pgproto3.BackendKeyData]*engine.Session)
	}
	k.sessions[key] = session
	return key
}

func (k *cancelKeys) remove(key pgproto3.BackendKeyData) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.sessions, key)
}

// cancel ignores a wrong key, so that a guess learns nothing.
func (k *cancelKeys) cancel(key pgproto3.BackendKeyData) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if session := k.sessions[key]; session != nil {
		session.Cancel()
	}
}

package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/sources/internal/login"
	"github.com/pail/pail/sources/internal/network"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage/objectstore"
)

// service implements objectstore.Service.
type service struct {
	account login.Account
	process storageAccount
	http    parallel.Lazy[*http.Client]
	// identity is the Entra ID credential that all containers share, if they need one.
	identity parallel.Lazy[azcore.TokenCredential]
	// containers has a *container.Client for each bucket.
	containers sync.Map
}

func newService(a login.Account) objectstore.Service {
	return &service{account: a, process: processAccount()}
}

func (s *service) Endpoint(context.Context) (string, error) {
	return fmt.Sprintf("%q %q", s.process.name, s.process.endpoint), nil
}

func (s *service) Close() {
	if client, ok := s.http.Peek(); ok {
		client.CloseIdleConnections()
	}
}

// container returns the client of a bucket as Locate spells it.
func (s *service) container(ctx context.Context, name string) (*container.Client, error) {
	if known, ok := s.containers.Load(name); ok {
		return known.(*container.Client), nil
	}
	b, _ := parseBucket(name)
	a, err := s.accountOf(b)
	if err != nil {
		return nil, err
	}
	transport, err := s.http.Get(ctx, func() (*http.Client, error) {
		trust, err := network.Trust(s.account.Options[network.TrustOption])
		return network.NewClient(network.Patience, trust), err
	})
	if err != nil {
		return nil, err
	}
	client, err := s.newContainer(ctx, a, b.container, transport)
	if err != nil {
		return nil, err
	}
	s.containers.Store(name, client)
	return client, nil
}

func (s *service) newContainer(ctx context.Context, a storageAccount, name string, transport *http.Client) (*container.Client, error) {
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: transport, Retry: policy.RetryOptions{MaxRetries: -1},
		InsecureAllowCredentialWithHTTP: true, // CheckPrivate allows that only on loopback
	}}
	target, err := url.Parse(a.endpoint + "/" + name)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the endpoint of the storage account is no URL")
	}
	if key := a.login["account_key"]; key != "" { // which signs requests, and is never sent
		credential, err := container.NewSharedKeyCredential(a.name, key)
		if err != nil {
			return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "the key of the storage account is not Base64")
		}
		return container.NewClientWithSharedKeyCredential(target.String(), credential, options)
	}
	if a.login.Anonymous() {
		return container.NewClientWithNoCredential(target.String(), options)
	}
	if err := network.CheckPrivate(target); err != nil {
		return nil, err
	}
	if sas := a.login["sas_token"]; sas != "" {
		query, err := url.ParseQuery(strings.TrimPrefix(sas, "?"))
		if err != nil {
			return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "the SAS token is not the query of a URL")
		}
		target.RawQuery = query.Encode()
		return container.NewClientWithNoCredential(target.String(), options)
	}
	identity, err := s.identity.Get(ctx, func() (azcore.TokenCredential, error) { return newIdentity(a.login) })
	if err != nil {
		return nil, noCredentials()
	}
	return container.NewClient(target.String(), redactingCredential{identity}, options)
}

func newIdentity(l login.Values) (azcore.TokenCredential, error) {
	switch {
	case l["token"] != "":
		return fixedToken(l["token"]), nil
	case l["client_secret"] != "":
		return azidentity.NewClientSecretCredential(l["tenant_id"], l["client_id"], l["client_secret"], nil)
	}
	return azidentity.NewDefaultAzureCredential(nil)
}

// fixedToken is an access token that someone else renews.
type fixedToken string

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// redactingCredential hides why there is no token, as the library's error may quote a secret.
type redactingCredential struct{ azcore.TokenCredential }

func (d redactingCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	ctx, cancel := context.WithTimeout(ctx, network.AnswerPeriod)
	defer cancel()
	token, err := d.TokenCredential.GetToken(ctx, options)
	if err != nil {
		err = noCredentials()
	}
	return token, err
}

func noCredentials() error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "no Azure credentials could be had").
		WithHint("Set AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or the AZURE_CLIENT_* variables, " +
			"run az login, or give a user mapping a key.")
}

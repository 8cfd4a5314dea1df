package caddymodule

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/adminapi"
	"github.com/caddyagententry/caddy-agent-entry/internal/store"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const (
	defaultPage = "100"
	maxCursor   = 512
)

func listAccounts(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), defaultPage))
	if err != nil || limit < 1 || limit > adminapi.MaxPage {
		return adminError(http.StatusBadRequest, "limit must be a whole number from 1 to %d", adminapi.MaxPage)
	}
	if len(query.Get("cursor")) > maxCursor {
		return adminError(http.StatusBadRequest, "cursor must be the next of an earlier page")
	}
	ledger, err := namedStore(r)
	if err != nil {
		return err
	}
	accounts, next, err := ledger.Accounts(r.Context(), query.Get("cursor"), limit)
	if err != nil {
		return storeError(err)
	}
	page := adminapi.Page{Accounts: make([]adminapi.Account, len(accounts)), Next: next}
	for i, a := range accounts {
		page.Accounts[i] = accountOf(a.DID, a.Record)
	}
	return writeJSON(w, page)
}

func showAccount(w http.ResponseWriter, r *http.Request) error {
	ledger, did, err := namedAccount(r)
	if err != nil {
		return err
	}
	record, err := ledger.Account(r.Context(), did)
	if err != nil {
		return storeError(err)
	}
	if record == (store.Record{}) {
		return adminError(http.StatusNotFound, "the door has no account for %s", did)
	}
	return writeJSON(w, accountOf(did, record))
}

// setBlocked blocks on PUT and unblocks on DELETE.
func setBlocked(w http.ResponseWriter, r *http.Request) error {
	ledger, did, err := namedAccount(r)
	if err != nil {
		return err
	}
	if err := ledger.SetBlocked(r.Context(), did, r.Method == http.MethodPut); err != nil {
		return storeError(err)
	}
	record, err := ledger.Account(r.Context(), did)
	if err != nil {
		return storeError(err)
	}
	return writeJSON(w, accountOf(did, record))
}

func namedAccount(r *http.Request) (ledger store.Ledger, did string, err error) {
	did = r.PathValue("did")
	if _, err := wire.ParseDID(did); err != nil {
		return nil, "", adminError(http.StatusBadRequest, "%w", err)
	}
	ledger, err = namedStore(r)
	return ledger, did, err
}

func storeError(err error) error {
	return adminError(http.StatusServiceUnavailable, "the door's store failed: %w", err)
}

func accountOf(did string, r store.Record) adminapi.Account {
	a := adminapi.Account{DID: did, Knocks: r.Knocks, Owner: r.Owner, Blocked: r.Blocked}
	if r.Knocks > 0 {
		a.FirstSeen, a.LastSeen = time.Unix(r.FirstSeen, 0).UTC(), time.Unix(r.LastSeen, 0).UTC()
	}
	if r.Pin != nil {
		a.Pin = &adminapi.Pin{Epoch: r.Pin.Epoch, Op: r.Pin.OpDID, Revoked: r.Pin.RevokedOps}
	}
	return a
}

package caddymodule

import "errors"

func checkRedis(storeAddress) error { return errors.New("redis is not supported") }

func newRedis(key storeKey) (*openStore, error) { return nil, checkRedis(key.storeAddress) }

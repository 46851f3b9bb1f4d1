package app

import "context"

func (*event) installed(context.Context) error { return nil }

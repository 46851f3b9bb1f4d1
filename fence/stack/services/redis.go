package services

import (
	"context"
	"fmt"
	"net/url"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/sandbox"
)

var redis = server{"Redis", []string{"redis-server", "valkey-server"}, "", "redis-server"}

const startRedis = `exec "$SERVER" --port %d --dir ` + sandbox.ServiceFolder + ` --save '' --requirepass "$PASSWORD"`

func prepareRedis(ctx context.Context, host *stack.Host, d config.Service, service *stack.Service) error {
	program, tools, err := redis.find(ctx, host)
	if err != nil {
		return err
	}
	var user *url.Userinfo
	if d.Password != "" {
		user = url.UserPassword("default", d.Password)
	}
	tools.Env = []string{"REDIS_URL=" + address("redis", user, d.Port, "0")}
	host.Provide(tools)
	service.Command = fmt.Sprintf(startRedis, d.Port)
	service.Env, service.Remedy = []string{"SERVER=" + program, "PASSWORD=" + d.Password}, redis.remedy()
	return nil
}

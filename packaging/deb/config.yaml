# Every key is in /usr/share/doc/fencepost/docs/configuration.md. `fencepost-admin setup` adds the App.
# The model's key goes in /etc/fencepost/environment.

# holders:
#   default: { harness: builtin, provider: anthropic, model: MODEL, api_key_env: ANTHROPIC_API_KEY }

# The service can write only to these two folders.
home: /var/lib/fencepost
cache_dir: /var/cache/fencepost

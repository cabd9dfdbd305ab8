services:
  hub:
    build: .
    # The token, the provider, the model and its key.
    env_file: .env
    # These describe the container, so they win over a .env that also serves a hub outside it.
    environment:
      ADVISOR_TRANSPORT: http
      ADVISOR_HTTP_HOST: 0.0.0.0
      ADVISOR_HTTP_PORT: '8787'
      ADVISOR_HTTP_TOKEN: ${ADVISOR_HTTP_TOKEN:?Set ADVISOR_HTTP_TOKEN in .env}
      ADVISOR_STORE: file
      ADVISOR_DATA_DIR: /data/sessions
      AGENT_STATE_DIR: /data/state
    ports:
      - '127.0.0.1:8787:8787'
    volumes:
      - sessions:/data
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    restart: unless-stopped
    # Longer than ADVISOR_HTTP_DRAIN_SECONDS.
    stop_grace_period: 70s

volumes:
  sessions:

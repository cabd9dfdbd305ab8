# The advice server, over HTTP. The image holds no coding CLI, so models are reached through their APIs.
FROM node:22-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build

FROM node:22-slim
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /build/dist dist
RUN install -d -o node -g node -m 700 /data
USER node
ENV ADVISOR_TRANSPORT=http \
    ADVISOR_HTTP_HOST=0.0.0.0 \
    ADVISOR_HTTP_PORT=8787 \
    ADVISOR_STORE=file \
    ADVISOR_DATA_DIR=/data/sessions \
    AGENT_STATE_DIR=/data/state
VOLUME /data
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.ADVISOR_HTTP_PORT + '/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/index.js"]

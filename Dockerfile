# Caddy's official image, with the agent_entry directive and distillctl.
# The tag gives Go and the base system; go.mod gives Caddy's own version.
ARG CADDY_TAG=2.11

FROM caddy:${CADDY_TAG}-builder-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' \
	-tags=nobadger,nomysql,nopgx -o /out/ ./caddymodule/caddy ./distillctl

FROM caddy:${CADDY_TAG}-alpine
COPY --from=build /out/ /usr/bin/
# As on the binary that this one replaces: any user may bind ports 80 and 443.
RUN setcap cap_net_bind_service=+ep /usr/bin/caddy
# The door's key and accounts are here, beside Caddy's certificates.
VOLUME /data

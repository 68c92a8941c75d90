# shellcheck shell=bash
# What the scripts share: their programs, and database servers of their own.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-tools
export CGO_ENABLED=0
GOFLAGS="$(go env GOFLAGS) -trimpath" # as in a release, so that tests, benchmarks and archives share one build cache
export GOFLAGS
trap 'stop_postgres; stop_mysql' EXIT

# need PROGRAM PACKAGE puts a program on the PATH, from conda-forge if it is not there.
need() {
  [[ -x $(command -v "$1") ]] && return
  fetch "$@"
  PATH=$tools/$2/bin:$PATH
}

fetch() {
  if [[ ! -x $tools/$2/bin/$1 ]]; then
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) || {
      echo "$1 is missing: put it on the PATH, or install micromamba so that it can come from conda-forge" >&2
      exit 1
    }
    echo "Installing $2" >&2
    "$conda" create --yes --quiet --prefix "$tools/$2" --override-channels --channel conda-forge "$2" >&2
  fi
}

# need_linter builds golangci-lint with the current toolchain, since one built by an older Go cannot read this code.
need_linter() {
  local version=v2.16.0 directory
  directory=$tools/golangci-lint-$version-$(go env GOVERSION)
  if [[ ! -x $directory/golangci-lint ]]; then
    echo "Installing golangci-lint $version" >&2
    GOBIN=$directory go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
  fi
  PATH=$directory:$PATH
}

# need_debian PROGRAM PACKAGE... installs Debian's packages for a program that conda-forge lacks.
need_debian() {
  local program=$1
  shift
  PATH=$PATH:/usr/sbin
  [[ -x $(command -v "$program") ]] && return
  if ((EUID != 0)) || [[ ! -x $(command -v apt-get) ]]; then
    echo "$program is missing: put it on the PATH (on Debian: apt-get install $*)" >&2
    exit 1
  fi
  echo "Installing $program" >&2
  apt-get update --quiet=2 >&2
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes --no-install-recommends "$@" >/dev/null
}

# need_locales NAME... compiles the UTF-8 locales that the system lacks, such as ja_JP.
need_locales() {
  local name installed
  installed=$(locale -a)
  for name; do
    grep -Eqi "^$name\.utf-?8$" <<<"$installed" && continue
    need_debian locale-gen locales
    localedef --inputfile "$name" --charmap UTF-8 "$name.UTF-8"
  done
}

# init_postgres makes a server's folder, $postgres_dir/data, which lasts until the script ends.
init_postgres() {
  local dir
  for dir in /usr/lib/postgresql/*/bin; do # Debian keeps the server off the PATH
    [[ -x $dir/initdb ]] && PATH=$dir:$PATH
  done
  postgres_dir=$(mktemp -d /tmp/sluice-postgres.XXXXXX)
  as_owner=()
  if ((EUID == 0)); then # PostgreSQL refuses to run as root, and nobody else can read root's cache
    chown nobody "$postgres_dir"
    as_owner=(runuser -u nobody --)
    tools=/var/cache/sluice-tools need initdb postgresql
  else
    need initdb postgresql
  fi
  postgres_bin=$(dirname "$(command -v initdb)")
  as_postgres initdb --username postgres --auth trust --encoding UTF8 --locale C --no-sync >/dev/null
}

# start_postgres [SETTING]... starts a server on a free port until the script ends, and exports its URL.
start_postgres() {
  local port
  init_postgres
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 10000))
    if as_postgres pg_ctl start --silent --log "$postgres_dir/log" --options "-h 127.0.0.1 -p $port -k $postgres_dir ${*/#/-c }" </dev/null >/dev/null 2>&1; then
      export SLUICE_TEST_POSTGRES=postgres://postgres@127.0.0.1:$port/postgres
      return
    fi
  done
  cat "$postgres_dir/log" >&2
  exit 1
}

as_postgres() {
  (cd / && ${as_owner[@]+"${as_owner[@]}"} "$postgres_bin/$1" --pgdata "$postgres_dir/data" "${@:2}")
}

stop_postgres() {
  [[ ${postgres_dir-} ]] || return 0
  [[ ! -f $postgres_dir/data/postmaster.pid ]] || as_postgres pg_ctl stop --silent --mode immediate
  rm -rf "$postgres_dir"
}

# mysqld_path prints MySQL's server program, and leaves its other programs off the PATH.
mysqld_path() {
  if [[ $(mysqld --version 2>/dev/null || echo MariaDB) == *MariaDB* ]]; then # MariaDB has a program of that name too
    fetch mysqld mysql-server
    echo "$tools/mysql-server/bin/mysqld"
  else
    command -v mysqld
  fi
}

# mariadbd is MariaDB's server program, or empty. conda-forge has none.
mariadbd=$(PATH=$PATH:/usr/sbin command -v mariadbd || true)

# init_mysql PROGRAM is init_postgres for either of those servers, and sets $mysql_options to what the server then needs.
init_mysql() {
  local server=$1 options
  mysql_dir=$(mktemp -d /tmp/sluice-mysql.XXXXXX)
  # A server that starts deletes the temporary tables that it finds, so each has its own folder for them.
  options=(--no-defaults "--user=$(id -un)" "--datadir=$mysql_dir/data" "--tmpdir=$mysql_dir")
  if [[ $("$server" --version) == *MariaDB* ]]; then
    mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db
  else
    options+=(--mysqlx=0 --skip-log-bin)
    "$server" "${options[@]}" --initialize-insecure
  fi >"$mysql_dir/log" 2>&1 || {
    cat "$mysql_dir/log" >&2
    exit 1
  }
  mysql_options=("${options[@]}" --bind-address=127.0.0.1 "--socket=$mysql_dir/socket" --character-set-server=utf8mb4 --local-infile)
}

# start_mysql PROGRAM [OPTION]... is start_postgres for either of those servers.
start_mysql() {
  local server=$1 port
  shift
  init_mysql "$server"
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 10000))
    "$server" "${mysql_options[@]}" "--port=$port" "$@" </dev/null >"$mysql_dir/log" 2>&1 &
    mysql_pid=$!
    while kill -0 "$mysql_pid" 2>/dev/null; do
      if grep -q 'ready for connections' "$mysql_dir/log"; then
        export SLUICE_TEST_MYSQL=mysql://root@127.0.0.1:$port/mysql
        return
      fi
      sleep 0.1
    done
  done
  cat "$mysql_dir/log" >&2
  exit 1
}

stop_mysql() {
  [[ ! ${mysql_pid-} ]] || { kill -KILL "$mysql_pid" && wait "$mysql_pid"; } 2>/dev/null || true
  [[ ! ${mysql_dir-} ]] || rm -rf "$mysql_dir"
  unset mysql_pid mysql_dir
}

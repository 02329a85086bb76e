#!/bin/bash
# Runs in a fresh Debian root, for scripts/check-install: first with `install`, and then with `use`.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
cd

if [[ $1 == install ]]; then
    apt-get -qq update
    apt-get -qq install --no-install-recommends ./roster_*.deb >/dev/null
    exit
fi

same() {
    [[ $1 == "$2" ]] || { echo "expected \"$2\", not \"$1\"" >&2; exit 1; }
}

same "$(command -v sbatch qsub || true)" ''
same "$(roster --version)" "roster $(dpkg-query -W -f '${Version}' roster)"
roster up
same "$(ps -o user= -p "$(cat /var/lib/roster/run/controller.pid)")" roster
useradd --create-home user
# shellcheck disable=SC2016 # that user's shell expands it
same "$(su - user -c 'eval "$(roster env)"; sbatch -Q --wait -o out --wrap "srun id -un"; cat out')" user

dpkg -i roster-dialects_*.deb >/dev/null
same "$(su - user -c 'echo "id -un" | qsub -W block=true -o pbs.out >/dev/null; cat pbs.out')" user

# A job outlives an upgrade.
job=$(sbatch --parsable -o /root/long.out --wrap 'echo started; until [ -e /root/go ]; do sleep 0.1; done; srun echo ended')
until [[ -s long.out ]]; do sleep 0.1; done
dpkg -i roster_*.deb >/dev/null
roster down
roster up
touch go
until [[ -z $(squeue -h) ]]; do sleep 0.1; done
same "$(sacct -nXP -j "$job" -o State) $(tail -n 1 long.out)" 'COMPLETED ended'

roster down
dpkg --purge roster-dialects roster >/dev/null
same "$(find /usr/bin /usr/lib /usr/share -name 'roster*' -o -name 'sbatch*')" ''
test -f /var/lib/roster/state/roster.db

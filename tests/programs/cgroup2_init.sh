#!/bin/busybox sh
# shellcheck shell=dash disable=SC2016 # the jobs' shells expand their own variables
# The first process of the machine that scripts/check-cgroup2 starts.
/bin/busybox --install -s /bin
export PATH=/opt/roster:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
ip link set lo up
hostname box
chmod 1777 /tmp
printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n' >/etc/passwd
echo '127.0.0.1 localhost box' >/etc/hosts
cd /tmp || exit
printf '\nChecking Linux %s\n' "$(uname -r)"

verdict='All passed'
# expect WHAT WORDS COMMAND: the command prints those words, at once or within half a minute.
expect() {
    for _ in $(seq 30); do
        printed=$(eval "$3" 2>&1)
        case $printed in *"$2"*) echo "ok      $1" && return ;; esac
        sleep 1
    done
    echo "FAILED  $1: $printed"
    verdict='Some failed'
}

# As systemd does for a unit with Delegate=yes.
echo +memory +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/unit
sh -c 'echo $$ >/sys/fs/cgroup/unit/cgroup.procs; exec roster up'
mknod -m 666 card0 c 60 0
mknod -m 666 card1 c 60 1
printf '[node box]\ngpu = 0-1 file=/tmp/card[0-1]\n' >box.conf
roster config apply box.conf

expect 'memory is limited' 'limited to what a job has booked' 'roster doctor'
expect 'jobs stay beneath the unit' '0::/unit/roster-' 'srun cat /proc/self/cgroup'
expect 'a job cannot leave its core' '[1]' 'echo "[$(srun taskset 3 nproc)]"'
expect 'another GPU is fenced' "card1': Operation not permitted" 'srun -G1 cat card1'
expect 'its own GPU is not' "card0': No such device" 'srun -G1 cat card0'

hog='dd if=/dev/zero of=/dev/null bs=300M count=1'
job=$(sbatch --parsable --mem=100M -o hog.out --wrap "$hog")
expect 'a job over its memory ends as such' OUT_OF_MEMORY "squeue -h -t all -j $job -o %T"
expect 'its output says so' 'ran out of memory' 'cat hog.out'
expect 'so does a step' 'Out Of Memory' "srun --mem=100M $hog"
expect 'a job within its memory runs' '1+0 records out' "srun --mem=500M $hog"

job=$(sbatch --parsable -o idle.out --wrap 'setsid sleep 6000 & cat /proc/self/cgroup; sleep 6000')
expect 'a job starts' '0::' 'cat idle.out'
events=/sys/fs/cgroup$(cut -d: -f3 idle.out)/cgroup.events
scontrol suspend "$job"
expect 'suspending freezes it' 'frozen 1' "cat $events"
scontrol resume "$job"
expect 'resuming thaws it' 'frozen 0' "cat $events"
kill -9 "$(cat /var/lib/roster/run/box.pid)"
sh -c 'echo $$ >/sys/fs/cgroup/unit/roster-daemons/cgroup.procs; exec roster up'
expect 'memory is limited after a restart' 'Out Of Memory' "srun --mem=100M $hog"
scancel "$job"
expect 'no process outlives it' '[]' 'echo "[$(pgrep -f "sleep 600[0]")]"'
expect 'no cgroup outlives it' '[unit/roster-daemons/]' 'cd /sys/fs/cgroup; echo "[$(echo unit/*/)]"'

echo "$verdict"
poweroff -f

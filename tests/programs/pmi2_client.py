"""Speaks PMI-2 as a rank does, and prints what it has learned of the others."""

import os
import socket

link = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rwb", buffering=0)
rank = int(os.environ["PMI_RANK"])


def ask(command, **fields):
    text = "".join(f"{name}={str(value).replace(';', ';;')};" for name, value in {"cmd": command, **fields}.items())
    link.write(f"{len(text):<6}{text}".encode())
    reply = link.read(int(link.read(6))).decode().replace(";;", "\0")
    fields = dict(field.replace("\0", ";").split("=", 1) for field in reply.split(";")[:-1])
    assert fields["cmd"] == f"{command}-response"
    return fields


link.write(b"cmd=init pmi_version=2 pmi_subversion=0\n")
assert b"pmi_version=2" in link.readline()
facts = ask("fullinit", pmirank=rank, thrid=7)
assert (facts["rank"], facts["thrid"]) == (str(rank), "7")
if os.environ["SLURM_LOCALID"] == os.environ["SLURM_NODEID"]:
    ask("info-putnodeattr", key="keeper", value=rank)
keeper = ask("info-getnodeattr", key="keeper", wait="TRUE")["value"]
ask("kvs-put", key=f"card-{rank}", value=f"a;b={rank}")
ask("kvs-fence")
card = ask("kvs-get", key=f"card-{(rank + 1) % int(facts['size'])}")["value"]
assert ask("kvs-get", key="nothing")["found"] == "FALSE" and ask("spawn")["rc"] == "1"
print(rank, keeper, card, ask("info-getjobattr", key="PMI_process_mapping")["value"])
ask("finalize")

<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x000000ff" complete_cpuset="0x000000ff" allowed_cpuset="0x000000ff" nodeset="0x00000003" complete_nodeset="0x00000003" allowed_nodeset="0x00000003" gp_index="1">
    <object type="Package" os_index="0" cpuset="0x00000033" complete_cpuset="0x00000033" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="2">
      <object type="NUMANode" os_index="0" cpuset="0x00000033" complete_cpuset="0x00000033" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="3" local_memory="8589934592"/>
      <object type="Core" os_index="0" cpuset="0x00000011" complete_cpuset="0x00000011" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="4">
        <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="5"/>
        <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="6"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000022" complete_cpuset="0x00000022" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="7">
        <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="8"/>
        <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="9"/>
      </object>
      <object type="Bridge" gp_index="10" bridge_type="0-1" depth="0" bridge_pci="0000:[00-7f]">
        <object type="PCIDev" gp_index="11" pci_busid="0000:00:00.0" pci_type="0300 [8086:0001] [0000:0000] a1"/>
        <object type="PCIDev" gp_index="12" pci_busid="0000:01:00.0" pci_type="0300 [1002:0001] [0000:0000] a1"/>
        <object type="PCIDev" gp_index="14" pci_busid="0000:10:00.0" pci_type="0302 [10de:0001] [0000:0000] a1">
          <object type="OSDev" gp_index="13" name="nvml0" osdev_type="5">
            <info name="GPUModel" value="NVIDIA X200-SXM"/>
            <info name="NVIDIAUUID" value="GPU-0000"/>
          </object>
        </object>
        <object type="PCIDev" gp_index="16" pci_busid="0000:11:00.0" pci_type="0302 [10de:0001] [0000:0000] a1">
          <object type="OSDev" gp_index="15" name="nvml1" osdev_type="5">
            <info name="GPUModel" value="NVIDIA X200-SXM"/>
            <info name="NVIDIAUUID" value="GPU-0001"/>
          </object>
        </object>
        <object type="PCIDev" gp_index="18" pci_busid="0000:12:00.0" pci_type="0302 [10de:0001] [0000:0000] a1">
          <object type="OSDev" gp_index="17" name="nvml2" osdev_type="5">
            <info name="GPUModel" value="NVIDIA X200-SXM"/>
            <info name="NVIDIAUUID" value="GPU-0002"/>
          </object>
        </object>
        <object type="PCIDev" gp_index="20" pci_busid="0000:13:00.0" pci_type="0302 [10de:0001] [0000:0000] a1">
          <object type="OSDev" gp_index="19" name="nvml3" osdev_type="5">
            <info name="GPUModel" value="NVIDIA X200-SXM"/>
            <info name="NVIDIAUUID" value="GPU-0003"/>
          </object>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x000000cc" complete_cpuset="0x000000cc" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="21">
      <object type="NUMANode" os_index="1" cpuset="0x000000cc" complete_cpuset="0x000000cc" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="22" local_memory="8589934592"/>
      <object type="Core" os_index="2" cpuset="0x00000044" complete_cpuset="0x00000044" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="23">
        <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="24"/>
        <object type="PU" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="25"/>
      </object>
      <object type="Core" os_index="3" cpuset="0x00000088" complete_cpuset="0x00000088" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="26">
        <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="27"/>
        <object type="PU" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="28"/>
      </object>
      <object type="Bridge" gp_index="29" bridge_type="0-1" depth="0" bridge_pci="0000:[80-ff]">
        <object type="PCIDev" gp_index="30" pci_busid="0000:80:00.0" pci_type="0380 [1002:0001] [0000:0000] a1"/>
        <object type="PCIDev" gp_index="31" pci_busid="0000:81:00.0" pci_type="0380 [8086:0001] [0000:0000] a1"/>
        <object type="PCIDev" gp_index="32" pci_busid="0000:82:00.0" pci_type="0200 [8086:0001] [0000:0000] a1"/>
      </object>
    </object>
  </object>
  <distances2 type="OSDev" nbobjs="4" kind="9" name="NVLinkBandwidth" indexing="gp">
    <indexes length="12">13 15 17 19 </indexes>
    <u64values length="48">0 0 50000 0 0 0 0 50000 50000 0 0 0 0 50000 0 0 </u64values>
  </distances2>
</topology>

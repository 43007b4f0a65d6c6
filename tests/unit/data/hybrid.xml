<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" allowed_cpuset="0x7f" allowed_nodeset="0x1" cpuset="0x7f" complete_cpuset="0x7f" nodeset="0x1" complete_nodeset="0x1">
    <object type="NUMANode" os_index="0" cpuset="0x7f" complete_cpuset="0x7f" nodeset="0x1" complete_nodeset="0x1"/>
    <object type="L3Cache" cache_size="12582912" depth="3" cache_type="0" cpuset="0x7f" complete_cpuset="0x7f" nodeset="0x1" complete_nodeset="0x1">
      <object type="L1Cache" cache_size="49152" depth="1" cache_type="1" cpuset="0x11" complete_cpuset="0x11" nodeset="0x1" complete_nodeset="0x1">
        <object type="Core" os_index="0" cpuset="0x11" complete_cpuset="0x11" nodeset="0x1" complete_nodeset="0x1">
          <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
          <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x1" complete_nodeset="0x1"/>
        </object>
      </object>
      <object type="L1Cache" cache_size="32768" depth="1" cache_type="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1">
        <object type="Core" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1">
          <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
        </object>
      </object>
      <object type="L1Cache" cache_size="49152" depth="1" cache_type="1" cpuset="0x24" complete_cpuset="0x24" nodeset="0x1" complete_nodeset="0x1">
        <object type="Core" os_index="2" cpuset="0x24" complete_cpuset="0x24" nodeset="0x1" complete_nodeset="0x1">
          <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x1" complete_nodeset="0x1"/>
          <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x1" complete_nodeset="0x1"/>
        </object>
      </object>
      <object type="L1Cache" cache_size="32768" depth="1" cache_type="1" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1">
        <object type="Core" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1">
          <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1"/>
        </object>
      </object>
      <object type="L1Cache" cache_size="32768" depth="1" cache_type="1" cpuset="0x40" complete_cpuset="0x40" nodeset="0x1" complete_nodeset="0x1">
        <object type="Core" os_index="4" cpuset="0x40" complete_cpuset="0x40" nodeset="0x1" complete_nodeset="0x1">
          <object type="PU" os_index="6" cpuset="0x40" complete_cpuset="0x40" nodeset="0x1" complete_nodeset="0x1"/>
        </object>
      </object>
    </object>
  </object>
  <cpukind cpuset="0x35" forced_efficiency="1"/>
  <cpukind cpuset="0x4a" forced_efficiency="0"/>
</topology>

include("${CMAKE_CURRENT_LIST_DIR}/ropetuneTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddHeader.cmake")

find_package(GIF 5 REQUIRED)
find_package(meshoptimizer REQUIRED)
target_link_libraries(saltus_core PRIVATE GIF::GIF meshoptimizer::meshoptimizer)

find_path(SALTUS_THREE_DIR build/three.min.js PATH_SUFFIXES share/javascript/three lib/node_modules/three REQUIRED
  DOC "The folder of three.js r111, which holds build/ and examples/js/")
find_path(SALTUS_CHART_DIR chart.min.js PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist REQUIRED
  DOC "The folder of Chart.js 3.9, which holds chart.min.js")

# The page's style and scripts are built into the library, so that a report needs no other file.
block()
  set(assets ${CMAKE_CURRENT_LIST_DIR}/assets)
  saltus_read_files(page_style ${assets} page.css)
  saltus_read_files(page_script ${assets} data.js plots.js player.js)
  saltus_read_files(stage_script ${assets} solids.js figure.js stage.js)
  saltus_read_files(chart_script ${SALTUS_CHART_DIR} chart.min.js)
  saltus_read_files(three_script ${SALTUS_THREE_DIR} build/three.min.js examples/js/controls/OrbitControls.js
    examples/js/lines/LineSegmentsGeometry.js examples/js/lines/LineMaterial.js examples/js/lines/LineSegments2.js)
  configure_file(${assets}/assets.cpp.in generated/report/assets.cpp @ONLY)
  target_sources(saltus_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated/report/assets.cpp)
endblock()

cmake_minimum_required(VERSION 3.25)
project(hunt_crossley LANGUAGES CXX)

if(NOT TARGET saltus::saltus)
  find_package(saltus REQUIRED)
endif()
saltus_add_plugin(contact hunt_crossley hunt_crossley.cpp)

cmake_minimum_required(VERSION 3.25)
project(poisson LANGUAGES CXX)

if(NOT TARGET saltus::saltus)
  find_package(saltus REQUIRED)
endif()
saltus_add_plugin(contact poisson poisson.cpp)

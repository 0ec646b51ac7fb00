// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// Functions that no standard names: some read, some write, and two share a name.
contract Counter {
    address private owner = msg.sender;
    uint256 public number;

    function setNumber(uint256 to) external { number = to; }
    function next() external returns (uint256) { return ++number; }
    function reset(uint16 to) external { require(msg.sender == owner, "not the owner"); number = to; }
    function above(uint256 floor) external view returns (uint256) { require(number > floor, "too low"); return number - floor; }
    function add(uint8 more) external { number += more; }
    function add(uint64 more) external { number += 2 * more; }
}
